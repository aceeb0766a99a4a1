provider "aws" {
  region = "eu-west-1"
}

variable "ami" {
  type = string
}

variable "queues" {
  type    = set(string)
  default = ["mail", "billing"]
}

data "cloudinit_config" "worker" {
  gzip          = true
  base64_encode = true

  part {
    content_type = "text/cloud-config"
    content = yamlencode({
      users = ["default", { name = "worker", system = true }]
      write_files = [{
        path    = "/etc/worker/config.json"
        content = jsonencode({ queues = var.queues })
      }]
    })
  }

  part {
    content_type = "text/x-shellscript"
    filename     = "queues.sh"
    content      = templatefile("${path.module}/queues.sh.tftpl", { queues = var.queues })
  }
}

resource "aws_instance" "worker" {
  ami              = var.ami
  instance_type    = "t3.small"
  user_data_base64 = data.cloudinit_config.worker.rendered

  metadata_options {
    http_tokens = "required"
  }
}
