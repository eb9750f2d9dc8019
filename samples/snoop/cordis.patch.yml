- insert:
    - id: snoop
      name: sample-snoop
