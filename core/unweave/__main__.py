"""`python -m unweave`"""

from .cli import main

raise SystemExit(main())
