"""Boards that others published: tables of figures, apart from this site's runs."""
