package main

func prediction(*bench) {}
