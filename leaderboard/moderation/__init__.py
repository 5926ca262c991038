"""Users' complaints about runs, and what moderators do about them."""
