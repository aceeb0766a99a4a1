# yaml-language-server: $schema=../../schemas/scenario.json
description: a plain shell script that sets up a service
user_data: user-data.sh
checks:
  - service: status
    active: true
    enabled: true
  - http: http://localhost:8080/
    within: 30s
    body: ${hostname} is up
