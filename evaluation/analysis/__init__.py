"""What stored runs say when they are set side by side or looked into. It needs no site."""
