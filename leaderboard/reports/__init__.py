"""Run records as one page that needs no site, built from the site's own tables, charts and templates."""
