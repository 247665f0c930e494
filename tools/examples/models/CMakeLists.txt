credent_add_model(growth_model HEADER growth.hpp TYPE Growth)
credent_add_model(constant_velocity_model HEADER constant_velocity.hpp TYPE ConstantVelocity)
