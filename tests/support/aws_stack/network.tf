module "network" {
  source = "./modules/network"
  azs    = ["us-east-1a", "us-east-1b"]
  office = var.office
}
