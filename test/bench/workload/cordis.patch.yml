- insert:
    - id: workload
      name: workload
