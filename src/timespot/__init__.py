"""timespot"""
