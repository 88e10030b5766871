version: v2
lint:
  use:
    - STANDARD
  ignore:
    # These names are Google's.
    - google
