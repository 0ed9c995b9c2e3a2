package main

func cluster(*bench) {}
