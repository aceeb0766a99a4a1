terraform {
  required_providers {
    azurerm   = { source = "hashicorp/azurerm" }
    cloudinit = { source = "hashicorp/cloudinit" }
  }
}

provider "azurerm" {
  features {}
}

variable "subnet_id" {
  type = string
}

variable "admin_public_key" {
  type = string
}

variable "vault_name" {
  type    = string
  default = "kv-shop-dev"
}

variable "secret_retries" {
  description = "How often to ask again for the secret, two seconds apart. A new role assignment can take minutes."
  type        = number
  default     = 300
}

resource "azurerm_resource_group" "shop" {
  name     = "rg-shop-dev"
  location = "West Europe"
}

data "cloudinit_config" "web" {
  gzip          = true
  base64_encode = true

  part {
    content_type = "text/jinja2"
    content      = file("${path.module}/cloud-init.yaml")
  }

  part {
    content_type = "text/x-shellscript"
    filename     = "bootstrap.sh"
    content = templatefile("${path.module}/bootstrap.sh.tftpl", {
      vault_name = var.vault_name
      retries    = var.secret_retries
    })
  }
}

resource "azurerm_linux_virtual_machine_scale_set" "web" {
  name                = "vmss-web"
  resource_group_name = azurerm_resource_group.shop.name
  location            = azurerm_resource_group.shop.location
  sku                 = "Standard_B2s"
  instances           = 2
  zones               = ["2"]
  admin_username      = "shopadmin"
  custom_data         = data.cloudinit_config.web.rendered
  tags                = { environment = "dev" }

  admin_ssh_key {
    username   = "shopadmin"
    public_key = var.admin_public_key
  }

  identity {
    type = "SystemAssigned"
  }

  source_image_reference {
    publisher = "Canonical"
    offer     = "ubuntu-24_04-lts"
    sku       = "server"
    version   = "latest"
  }

  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "Standard_LRS"
  }

  network_interface {
    name    = "primary"
    primary = true

    ip_configuration {
      name      = "primary"
      primary   = true
      subnet_id = var.subnet_id
    }
  }
}
