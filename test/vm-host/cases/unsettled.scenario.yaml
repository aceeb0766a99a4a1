description: by hand nobody waits to see a service stay up, and an emulated host is busy even while its guest waits
extends: passing.scenario.yaml
settle: 0s
