- insert:
    - id: notes
      name: sample-notes
