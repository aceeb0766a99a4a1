#cloud-config
runcmd:
  - mkdir /opt/app
