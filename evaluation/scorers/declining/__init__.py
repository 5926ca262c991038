"""Whether a reply declines its request, by a small trained head, and the scorer that is built on it."""
