# The id differs from that of the row which the program adds to DSH's home,
# since one of the apps does not start if an id is repeated.
- insert:
    - id: dsh-retry-five
      name: dsh-retry-five
