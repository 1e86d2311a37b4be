"""The page's application. Start with `app.py`."""
