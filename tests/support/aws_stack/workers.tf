resource "aws_launch_template" "workers" {
  name                   = "workers"
  image_id               = "ami-12c6146b"
  instance_type          = "t3.small"
  update_default_version = true
  dynamic "block_device_mappings" {
    for_each = var.disks
    content {
      device_name = block_device_mappings.value.dev
      ebs {
        volume_size = block_device_mappings.value.size
        volume_type = "gp3"
      }
    }
  }
  dynamic "tag_specifications" {
    for_each = var.tag_specs
    content {
      resource_type = tag_specifications.value
      tags          = { Team = "platform" }
    }
  }
}

resource "aws_autoscaling_group" "workers" {
  name                      = "workers"
  min_size                  = 0
  max_size                  = 2
  vpc_zone_identifier       = module.network.subnets
  wait_for_capacity_timeout = "0"
  launch_template {
    id      = aws_launch_template.workers.id
    version = aws_launch_template.workers.latest_version
  }
}

output "lt_version" { value = aws_launch_template.workers.latest_version }
