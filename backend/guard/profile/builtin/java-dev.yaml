description: The standard profile, with package hosts and intents for Java.
extends: standard
allow: ["packages:java"]
intents:
  test: if [ -f pom.xml ]; then mvn -B test; elif [ -f gradlew ]; then sh gradlew test; else gradle test; fi
  build: if [ -f pom.xml ]; then mvn -B -DskipTests package; elif [ -f gradlew ]; then sh gradlew assemble; else gradle assemble; fi
