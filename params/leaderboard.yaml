# Scores every published system, and tests `best` against the leader. Run params/yelp.yaml first.
# For Amazon, add --set name=amazon --set task=amazon.
name: yelp
task: yelp
scale: cpu
notebooks: [50_leaderboard]
# Add --set pretrained_accuracy=true for `sound` and J too: 25 minutes, and the `pretrained` extra.
