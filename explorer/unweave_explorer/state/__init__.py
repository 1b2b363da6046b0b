"""What a page shows is derived from one `Workspace`. Only the pages' own thread changes it."""
