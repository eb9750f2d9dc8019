- insert:
    - id: forecast
      name: sample-forecast
