# Values for the shop
defaults: &defaults
  replicas: 1
  image: shop/front:1.0.0
front:
  <<: *defaults
  replicas: 5
