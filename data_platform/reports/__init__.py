"""The dashboard: static pages made from published tables."""
