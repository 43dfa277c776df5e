"""The templates, styles and scripts of the pages. Each page is one file that needs no network."""
