description: An Azure scale set from Terraform that fetches a Key Vault secret with its managed identity
tags: [azure, terraform]
terraform: {dir: .}
vars:
  subnet_id: unused
  admin_public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAII6+b4lEwKmgsxmC/I2VnPlzK+Of50gcausAW8gmaZ1U example
  secret_retries: 2
cloud:
  name: azure
  zone: 2
  vault: kv-shop-dev
  secrets:
    db-password: made-up-Pa55word # or {env: DB_PASSWORD}
checks:
  - http: /
    body: {contains: "vmss-web000000 in westeurope, zone 2"}
  - user: shopadmin
    groups: {contains: sudo}
    authorized_keys: {contains: ssh-ed25519}
  - file: /etc/shop/db-password
    mode: "0600"
    owner: root
    content: made-up-Pa55word
  - http: /health
    body: ok
