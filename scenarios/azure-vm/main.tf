variable "environment" {
  type    = string
  default = "dev"
}

variable "network_interface_id" {
  type = string
}

locals {
  name     = "shop-${var.environment}"
  settings = { LOG_LEVEL = var.environment == "prod" ? "warn" : "debug", WORKERS = 4 }
}

resource "azurerm_resource_group" "main" {
  name     = "rg-${local.name}"
  location = "West Europe"
}

resource "tls_private_key" "deploy" {
  algorithm = "ED25519"
}

resource "azurerm_linux_virtual_machine" "web" {
  name                  = "vm-${local.name}"
  resource_group_name   = azurerm_resource_group.main.name
  location              = azurerm_resource_group.main.location
  size                  = "Standard_B2s"
  admin_username        = "shopadmin"
  network_interface_ids = [var.network_interface_id]

  custom_data = base64encode(templatefile("${path.module}/cloud-init.yaml.tftpl", {
    settings   = local.settings
    deploy_key = trimspace(tls_private_key.deploy.public_key_openssh)
  }))

  admin_ssh_key {
    username   = "shopadmin"
    public_key = tls_private_key.deploy.public_key_openssh
  }

  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "Standard_LRS"
  }

  source_image_reference {
    publisher = "Canonical"
    offer     = "ubuntu-24_04-lts"
    sku       = "server"
    version   = "latest"
  }
}
