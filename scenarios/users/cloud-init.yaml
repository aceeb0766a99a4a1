#cloud-config
groups:
  - release
users:
  - default
  - name: deploy
    groups: [release]
    shell: /bin/bash
    ssh_authorized_keys:
      - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA example-key

write_files:
  - path: /home/deploy/.deploy.conf
    owner: deploy:release
    permissions: "0640"
    # Without this the file is written before its owner exists.
    defer: true
    content: |
      channel = stable
