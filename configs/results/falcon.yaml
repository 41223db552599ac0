title: A falcon guards an airfield
place: 60
about: |
  The [falcon](starlings.md#the-falcon) keeps 100 starlings out of a cylinder for two minutes. Success
  is that no bird enters during the last 90 s. Some flocks start inside, so no policy can score 0.
metrics: [time_inside, success]
benchmarks:
  - {scenario: falcon, policies: [idle, chase, guard, ddpg-falcon], episodes: 100}
