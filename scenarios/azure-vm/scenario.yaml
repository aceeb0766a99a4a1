# yaml-language-server: $schema=../../schemas/scenario.json
description: An Azure VM from Terraform, with a templated cloud-config and a key that is known only after an apply
tags: [azure, terraform]
terraform:
  dir: .
  values:
    tls_private_key.deploy.public_key_openssh: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAII6+b4lEwKmgsxmC/I2VnPlzK+Of50gcausAW8gmaZ1U example
vars: {environment: prod}
checks:
  - file: /etc/shop/env
    content: {contains: LOG_LEVEL=warn}
  - file: /etc/shop/summary
    content: 4 workers
  - user: shopadmin
    authorized_keys: {contains: ssh-ed25519}
  - command: cloud-init query v1.region
    stdout: westeurope
