"""The ranking itself: what a visitor can ask of it, its columns and its charts."""
