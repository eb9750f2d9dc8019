- insert:
    - id: leaky
      name: sample-leaky
