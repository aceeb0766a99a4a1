# yaml-language-server: $schema=../../schemas/scenario.json
description: a user with a key, and a deferred file that belongs to that user
user_data: cloud-init.yaml
checks:
  - user: deploy
    shell: /bin/bash
    groups: [release]
  - file: /home/deploy/.ssh/authorized_keys
    mode: "0600"
    content: {contains: example-key}
  - file: /home/deploy/.deploy.conf
    owner: deploy
    group: release
    mode: "0640"
  - command: cat ~/.deploy.conf
    user: deploy
    stdout: channel = stable
