- insert:
    - id: bridge
      name: sample-bridge
