name: quickstart
description: Gemini beside Mashup on SIMULATED networks. It shows how Pollux works, and nothing about biology.

params:
  dim: 64
  seed: 1
  method: gemini

sweep:
  method: [gemini, mashup]

stages:
  simulated:  {uses: simulate,   with: {genes: 1500, networks: 30}}
  rwr:        {uses: rwr,        in: {networks: simulated}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: pooling}}
  mixup:      {uses: mixup,      in: {diffusion: rwr, weights: clustering}, with: {seed: $seed}}
  gemini:     {uses: embedding,  in: {diffusion: mixup}, with: {dim: $dim}}
  mashup:     {uses: embedding,  in: {diffusion: rwr},   with: {dim: $dim}}
  predict:    {uses: predict,    in: {embedding: $method, labels: simulated}}
