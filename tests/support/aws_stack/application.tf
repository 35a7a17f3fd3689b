resource "aws_lb" "this" {
  name            = "edge"
  subnets         = module.network.subnets
  security_groups = [module.network.alb_sg]
}

resource "aws_lb_listener" "http" {
  load_balancer_arn = aws_lb.this.arn
  port              = 80
  default_action {
    type = "fixed-response"
    fixed_response {
      content_type = "text/plain"
      status_code  = "404"
    }
  }
}

resource "aws_ecs_cluster" "this" { name = "main" }

module "service" {
  source    = "./modules/service"
  for_each  = { api = 10, web = 20, jobs = 30 }
  name      = each.key
  priority  = each.value
  image     = var.image
  env       = var.env
  build_env = var.build_env
  vpc_id    = module.network.vpc_id
  subnets   = module.network.subnets
  sg        = module.network.app_sg
  listener  = aws_lb_listener.http.arn
  cluster   = aws_ecs_cluster.this.id
  table_arn = aws_dynamodb_table.orders.arn
}

resource "aws_dynamodb_table" "orders" {
  name         = "orders"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"
  dynamic "attribute" {
    for_each = concat(["id"], [for g in var.gsis : g.key])
    content {
      name = attribute.value
      type = "S"
    }
  }
  dynamic "global_secondary_index" {
    for_each = var.gsis
    content {
      name            = global_secondary_index.key
      hash_key        = global_secondary_index.value.key
      projection_type = global_secondary_index.value.proj
    }
  }
}

resource "aws_s3_bucket" "data" { bucket = "acme-data" }

resource "aws_s3_bucket_lifecycle_configuration" "data" {
  bucket = aws_s3_bucket.data.id
  dynamic "rule" {
    for_each = var.lifecycle_rules
    content {
      id     = rule.value.id
      status = "Enabled"
      filter { prefix = "${rule.value.id}/" }
      expiration { days = rule.value.days }
      dynamic "transition" {
        for_each = rule.value.ia == null ? [] : [rule.value.ia]
        content {
          days          = transition.value
          storage_class = "STANDARD_IA"
        }
      }
    }
  }
  timeouts {
    create = "70s"
    update = "70s"
  }
}

data "aws_iam_policy_document" "lambda_assume" {
  statement {
    actions = ["sts:AssumeRole"]
    principals {
      type        = "Service"
      identifiers = ["lambda.amazonaws.com"]
    }
  }
}

resource "aws_iam_role" "lambda" {
  name               = "lambda"
  assume_role_policy = data.aws_iam_policy_document.lambda_assume.json
}

resource "aws_lambda_function" "hook" {
  function_name = "hook"
  role          = aws_iam_role.lambda.arn
  runtime       = "python3.12"
  handler       = "h.h"
  filename      = "${path.module}/h.zip"
  publish       = true
  environment {
    variables = { ORIGINS = join(",", var.origins), TABLE = aws_dynamodb_table.orders.name }
  }
}

resource "aws_wafv2_web_acl" "edge" {
  name  = "edge"
  scope = "REGIONAL"
  default_action {
    allow {}
  }
  dynamic "rule" {
    for_each = var.waf
    content {
      name     = rule.value.name
      priority = rule.value.p
      override_action {
        none {}
      }
      statement {
        managed_rule_group_statement {
          name        = rule.value.set
          vendor_name = "AWS"
        }
      }
      visibility_config {
        cloudwatch_metrics_enabled = true
        metric_name                = rule.value.name
        sampled_requests_enabled   = true
      }
    }
  }
  visibility_config {
    cloudwatch_metrics_enabled = true
    metric_name                = "edge"
    sampled_requests_enabled   = true
  }
}

output "task_defs" { value = { for k, m in module.service : k => m.task_def } }

output "builds" { value = { for k, m in module.service : k => m.build } }

output "lambda" { value = aws_lambda_function.hook.qualified_arn }
