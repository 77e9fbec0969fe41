"""Files that the app ships: demo data, logo and styles."""
