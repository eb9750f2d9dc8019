- insert:
    - id: stakeout
      name: dsh-stakeout
