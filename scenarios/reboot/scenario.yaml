# yaml-language-server: $schema=../../schemas/scenario.json
description: after a reboot the service is back, bootcmd has run twice and runcmd once
user_data: cloud-init.yaml
checks:
  - service: worker
    active: true
  - command: wc -l < /var/log/runcmd.count
    stdout: 1
steps:
  - reboot: true
    checks:
      - command: wc -l < /var/log/bootcmd.count
        stdout: 2
