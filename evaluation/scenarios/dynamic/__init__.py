"""Problems that are generated at four levels of difficulty: DyVal's seven tasks, and planning."""
