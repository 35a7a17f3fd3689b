variable "office" { default = ["192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24"] }
variable "image" { default = "app:1.0" }
variable "env" { default = [{ name = "LOG", value = "info" }, { name = "DB", value = "main" }, { name = "CACHE", value = "on" }] }
variable "build_env" { default = [{ name = "STAGE", value = "prod" }, { name = "REGISTRY", value = "ecr" }, { name = "CI", value = "true" }, { name = "NODE", value = "22" }] }
variable "lifecycle_rules" { default = [{ id = "logs", days = 30, ia = null }, { id = "tmp", days = 1, ia = null }, { id = "audit", days = 365, ia = 30 }] }
variable "disks" { default = [{ dev = "/dev/xvda", size = 20 }, { dev = "/dev/xvdb", size = 100 }] }
variable "tag_specs" { default = ["instance", "volume"] }
variable "gsis" { default = { by_user = { key = "user", proj = "ALL" }, by_date = { key = "date", proj = "KEYS_ONLY" }, by_state = { key = "state", proj = "ALL" } } }
variable "waf" { default = [{ name = "common", p = 1, set = "AWSManagedRulesCommonRuleSet" }, { name = "sqli", p = 2, set = "AWSManagedRulesSQLiRuleSet" }, { name = "bad", p = 3, set = "AWSManagedRulesKnownBadInputsRuleSet" }] }
variable "origins" { default = ["https://a.example.com", "https://b.example.com"] }
