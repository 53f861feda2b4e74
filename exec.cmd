@rem The scripts in package.json start with "exec", which cmd.exe lacks. It finds this file instead.
@%*
