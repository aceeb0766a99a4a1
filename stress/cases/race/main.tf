resource "azurerm_linux_virtual_machine" "web" {
  name           = "web"
  admin_username = "azureuser"
  custom_data    = filebase64("user-data.yaml")
}

resource "azurerm_virtual_machine_extension" "setup" {
  name                 = "setup"
  virtual_machine_id   = azurerm_linux_virtual_machine.web.id
  publisher            = "Microsoft.Azure.Extensions"
  type                 = "CustomScript"
  type_handler_version = "2.1"
  settings             = jsonencode({ commandToExecute = "touch /opt/app/ready" })
}
