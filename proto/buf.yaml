version: v2
lint:
  use:
    - STANDARD
  ignore:
    # These names are fixed by gRPC.
    - google
    - grpc
