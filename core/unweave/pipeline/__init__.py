"""From a recording and a recipe to a result. Nothing here knows any method: see `stage`."""
