# yaml-language-server: $schema=../../schemas/scenario.json
description: a script copied in and run after the boot, as a CustomScript extension would
user_data: cloud-init.yaml
steps:
  - copy: deploy.sh
    to: /opt/app/deploy.sh
    mode: "0755"
  - run: /opt/app/deploy.sh v2
    twice: true
    checks:
      - file: /opt/app/current/VERSION
        content: v2
