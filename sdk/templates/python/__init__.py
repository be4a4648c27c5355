"""Plugins for rql. @BUNDLE@.yaml lists them."""
