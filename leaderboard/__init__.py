"""The Django project: the site, its API and its workers."""
