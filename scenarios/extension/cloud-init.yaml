#cloud-config
runcmd:
  - install -d /opt/app/releases
