package main

func neural(*bench) {}
